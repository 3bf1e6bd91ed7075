// The files of the workspace's tables, kept in the browser, since the server forgets them.

const settled = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

/** Without storage the page still works, for as long as the server keeps a table. */
async function inStore(action) {
  try {
    const opening = indexedDB.open("senselens");
    opening.onupgradeneeded = () => opening.result.createObjectStore("files");
    const database = await settled(opening);
    return await settled(action(database.transaction("files", "readwrite").objectStore("files")));
  } catch {
    return undefined;
  }
}

export const keepFile = (id, content) => inStore((files) => files.put(content, id));
export const keptFile = (id) => inStore((files) => files.get(id));

/** A removed table's file goes at the next start, so that its removal can be undone until then. */
export async function dropFiles(isWanted) {
  const ids = (await inStore((files) => files.getAllKeys())) ?? [];
  for (const id of ids) if (!isWanted(id)) await inStore((files) => files.delete(id));
}
