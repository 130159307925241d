// The files of a drop, with those in its folders, and the requests that they go in.

const IR = /\.(ll|bc)$/i;
// The rest of a folder, such as its README and lit.local.cfg, is no report.
const WANTED_IN_A_FOLDER = /\.(ll|bc|cpp|cc|cxx|c\+\+|ii|h|hh|hpp|hxx|h\+\+|inc|inl|ipp|tcc|tpp|def|cuh)$/i;

async function filesIn(folder) {
  const reader = folder.createReader();
  const entries = [];
  for (let some; (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length > 0; ) {
    entries.push(...some.filter((entry) => !entry.name.startsWith(".")));
  }
  const names = new Set(entries.map((entry) => entry.name));
  const isCrashScript = (name) => name.endsWith(".sh") && names.has(name.replace(/sh$/, "cpp"));
  const files = [];
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name))) {
    if (entry.isDirectory) files.push(...(await filesIn(entry)));
    else if (WANTED_IN_A_FOLDER.test(entry.name) || isCrashScript(entry.name)) {
      files.push(await new Promise((resolve, reject) => entry.file(resolve, reject)));
    }
  }
  return files;
}

// Call it while the event is being handled: after that, the browser empties the transfer.
export async function filesOf(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : [item.getAsFile()];
  });
  return (await Promise.all(found)).flat();
}

// IR stands alone, so each file has the size limit to itself. C++ needs the headers and scripts that came with it.
export function parcelsOf(files, text) {
  const alone = files.filter((file) => IR.test(file.name)).map((file) => ({ files: [file], text: "" }));
  const together = { files: files.filter((file) => !IR.test(file.name)), text };
  return together.files.length > 0 || text.trim() !== "" || alone.length === 0 ? [...alone, together] : alone;
}
