// Saves a file that the server has just made, once.
export default function ({ data }) {
  const { once, file, content } = JSON.parse(new TextDecoder().decode(data));
  if (window.ptmSaved === once) return;
  window.ptmSaved = once;
  const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([bytes], { type: "application/zip" }));
  link.download = file;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 10000);
}
