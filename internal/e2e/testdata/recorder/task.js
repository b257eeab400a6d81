const done = (text) => fetch(`/done?text=${encodeURIComponent(text)}`, { method: "POST", keepalive: true });
