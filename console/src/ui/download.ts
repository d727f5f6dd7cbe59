/** Hand the user a file. */

export function download(name: string, content: Blob) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(content);
  link.download = name.replace(/[^\p{L}\p{N}._-]+/gu, "_").slice(-120);
  link.click();
  // Some browsers read it only once the user has chosen where it goes.
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
