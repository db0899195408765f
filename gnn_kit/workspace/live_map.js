// Keeps the start page's map up to date, with no kernel. Only the server of `gnn-kit start` answers.
(() => {
  const config = document.getElementById("jupyter-config-data");
  if (!config || window.gnnMapTimer) return;
  const { baseUrl, token } = JSON.parse(config.textContent);
  const headers = token ? { Authorization: `token ${token}` } : {};
  const shown = new WeakMap();
  const refresh = async () => {
    const maps = [...document.querySelectorAll(".gnn-map")].filter((map) => map.offsetParent);
    if (!maps.length || document.hidden) return;
    const reply = await fetch(`${baseUrl}gnn-kit/map`, { headers }).catch(() => null);
    if (reply?.status === 404) clearInterval(window.gnnMapTimer);
    if (!reply?.ok) return;
    const html = await reply.text();
    for (const map of maps.filter((map) => shown.get(map) !== html)) {
      shown.set(map, html);
      map.innerHTML = html;
    }
  };
  window.gnnMapTimer = setInterval(refresh, 1000);
})();
