import { accessSync, constants, mkdirSync, realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join, parse, relative, sep } from 'node:path';
import { CometError, hasCode, messageOf } from '../base/errors.ts';
import { resolvePath } from '../link/home.ts';

/** The one folder whose files a caller may hand to a page. */
export class FileRoot {
  constructor(
    private readonly cwd: string,
    private readonly chosenRoot: string | undefined,
    private readonly home: string,
  ) {}

  /** The real path of a file inside the root. Links are followed first, so that none leads out. */
  readable(path: string): string {
    try {
      const root = this.#root();
      const fromCwd = resolvePath(path, this.cwd);
      const file = realpathSync.native(
        isInside(root, this.cwd) || isAbsolute(path) ? fromCwd : resolvePath(path, root),
      );
      if (!isInside(root, file)) throw new Error(`it is outside ${root}. Move it there, or set COMET_UPLOAD_ROOT`);
      if (
        relative(root, file)
          .split(sep)
          .some((part) => part.startsWith('.'))
      )
        throw new Error('it is hidden');
      if (isInside(this.home, file) && !isInside(this.home, root))
        throw new Error("it is one of the bridge's own files");
      if (!statSync(file).isFile()) throw new Error('it is not a file');
      accessSync(file, constants.R_OK);
      return file;
    } catch (error) {
      const why = hasCode(error, 'ENOENT') ? 'there is no such file' : messageOf(error);
      throw new CometError('INVALID_INPUT', `${path} cannot be used: ${why}.`);
    }
  }

  /** Desktop clients start their servers in `/` or the home folder, which would put every file in reach. */
  #root(): string {
    if (this.chosenRoot) return realpathSync.native(resolvePath(this.chosenRoot, this.cwd));
    const cwd = realpathSync.native(this.cwd);
    if (cwd !== parse(cwd).root && !isInside(cwd, homedir()) && cwd !== this.home) return cwd;
    const files = join(this.home, 'files');
    mkdirSync(files, { recursive: true });
    return files;
  }
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== '..' && !isAbsolute(way);
}
