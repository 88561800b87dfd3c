// The files that were dropped or chosen, by their paths, such as photos/007.jpg.
export type Files = Map<string, File>;

// ReadSheet's limits.
const MAX_FILES = 190_000;
export const MAX_SHEET_BYTES = 16 << 20;

export function sheetsAmong(files: Files) {
  return [...files.keys()].filter((path) => /(^|\/)[^./~][^/]*\.(csv|tsv|xlsx)$/i.test(path));
}

export function chosenFiles(files: File[]): Files {
  return new Map(files.map((file) => [file.webkitRelativePath || file.name, file]));
}

export async function droppedFiles(transfer: DataTransfer): Promise<Files> {
  const files: Files = new Map();
  async function walk(entry: FileSystemEntry) {
    checkCount(files);
    if (entry.isFile) {
      const file = await new Promise<File>((...settle) =>
        (entry as FileSystemFileEntry).file(...settle),
      );
      files.set(entry.fullPath.slice(1), file);
      return;
    }
    // A folder comes a hundred entries at a time.
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    while (true) {
      const entries = await new Promise<FileSystemEntry[]>((...settle) =>
        reader.readEntries(...settle),
      );
      if (entries.length === 0) return;
      await Promise.all(entries.map(walk));
    }
  }
  await Promise.all([...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []).map(walk));
  return files;
}

export function checkCount(files: Files) {
  if (files.size > MAX_FILES)
    throw new Error("These are over 190,000 files. Choose only the list and its photos.");
}

/** Without a sheet, paths name people, so the name of the one folder that holds them all must go. */
export function insideTopFolder(files: Files): Files {
  const [first = ""] = files.keys();
  const top = first.slice(0, first.indexOf("/") + 1);
  if (![...files.keys()].every((path) => path.startsWith(top))) return files;
  return new Map([...files].map(([path, file]) => [path.slice(top.length), file]));
}
