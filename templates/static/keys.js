// Presses the control whose aria-keyshortcuts names the key.
addEventListener("keydown", (event) => {
  // A held key would decide cases that no one has read.
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (!/^[a-z]$/i.test(event.key)) return;
  document.querySelector(`[aria-keyshortcuts="${event.key.toUpperCase()}"]`)?.click();
});
