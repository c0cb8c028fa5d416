// Runs under `unshare --map-root-user --net`, so the machine's own network is never touched.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { bankJobFromAfar } from './remote-bank.ts';

const [DESK, AFAR] = ['192.0.2.1', '192.0.2.2'];
const run = (line: string) => execFileSync('sh', ['-ec', line]);

// It keeps the second namespace alive until its stdin closes.
const holder = spawn('unshare', ['--net', 'sh', '-c', 'echo; exec cat'], { stdio: ['pipe', 'pipe', 'inherit'] });
await once(holder.stdout, 'data');
const enter = ['nsenter', '--target', String(holder.pid), '--net'];
try {
  run(`ip link set lo up; ip link add name desk type veth peer name afar netns ${holder.pid}`);
  run(`ip address add ${DESK}/30 dev desk; ip link set dev desk up`);
  for (const line of ['link set lo up', `address add ${AFAR}/30 dev afar`, 'link set dev afar up'])
    run(`${enter.join(' ')} ip ${line}`);
  await bankJobFromAfar(DESK, enter);
  console.log('The job is done');
} finally {
  holder.stdin.end();
}
