import { accessSync, constants, existsSync, mkdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, parse, relative, sep } from 'node:path';
import { CometError, hasCode, messageOf } from '../base/errors.ts';
import { resolvePath } from '../link/home.ts';

/** What in COMET_HOME holds logins. The files at its top hold the secret and the settings. */
const PRIVATE_FOLDERS = ['profile', 'profiles'];

/** The one folder whose files a caller may hand to a page. */
export class FileRoot {
  constructor(
    private readonly cwd: string,
    private readonly chosenRoot: string | undefined,
    private readonly home: string,
  ) {}

  /** The real path of a file inside the root. Links are followed first, so that none leads out. */
  readable(path: string): string {
    const root = this.#root();
    const written = resolvePath(path, isInside(root, this.cwd) ? this.cwd : root);
    try {
      const file = realpathSync.native(written);
      if (!isInside(root, file)) throw new Error(`it is outside ${root}. Move it there, or set COMET_UPLOAD_ROOT`);
      if (partsOf(root, file).some((part) => part.startsWith('.'))) {
        throw new Error('it is hidden, or in a hidden folder. If it holds no secret, use a copy');
      }
      if (this.#isOwn(file)) throw new Error("it is one of the bridge's own files");
      if (!statSync(file).isFile()) throw new Error('it is not a file');
      accessSync(file, constants.R_OK);
      return file;
    } catch (error) {
      const why = hasCode(error, 'ENOENT', 'ENOTDIR') ? `there is no such file as ${written}` : messageOf(error);
      throw new CometError('INVALID_INPUT', `${path} cannot be used: ${why}.`);
    }
  }

  /** Desktop clients start their servers in `/` or the home folder, which would put every file in reach. */
  #root(): string {
    if (this.chosenRoot) {
      const chosen = resolvePath(this.chosenRoot, this.cwd);
      if (existsSync(chosen)) return realpathSync.native(chosen);
      throw new CometError('INVALID_CONFIG', `COMET_UPLOAD_ROOT names ${chosen}, which does not exist. Correct it.`);
    }
    const cwd = real(this.cwd);
    if (cwd !== parse(cwd).root && !isInside(cwd, real(homedir())) && cwd !== this.home) return cwd;
    const files = join(this.home, 'files');
    mkdirSync(files, { recursive: true });
    return files;
  }

  #isOwn(file: string): boolean {
    const [first = '', ...rest] = partsOf(this.home, file);
    return isInside(this.home, file) && (rest.length === 0 || PRIVATE_FOLDERS.includes(first));
  }
}

function real(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path;
}

function partsOf(folder: string, path: string): string[] {
  return relative(folder, path).split(sep);
}

function isInside(folder: string, path: string): boolean {
  return partsOf(folder, path)[0] !== '..' && !isAbsolute(relative(folder, path));
}
