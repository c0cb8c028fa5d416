/** Keeps a browser on this machine (every host but loopback fails to resolve) and out of the system's key store. */
export const SEALED_BROWSER_ARGS: string[] = [
  '--disable-gpu',
  '--disable-quic',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE *.localhost',
  '--password-store=basic',
  '--use-mock-keychain',
];
