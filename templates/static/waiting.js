// Reloads the page once the server has more to say than "not yet" (202).
setInterval(async () => {
  const response = await fetch(location.href).catch(() => null);
  if (response && response.status !== 202) location.reload();
}, 4000);
