/**
 * Says how the document shows that nobody is signed in.
 *
 * @param {"served" | "rendered" | "styled"} stage As it was served, an app may show anything until it has checked the session,
 *   so only links count. Only a browser can be asked about styles.
 * @param {RegExp} offers The words of a control that leads to signing in.
 * @returns {"form" | "offer" | ""} It asks for the login, or leads to where that is done.
 */
function signedOut(stage, offers) {
  const HIDDEN = "[hidden], dialog:not([open]), [style*='display:none'], [style*='display: none'], .hidden, .d-none";
  const OUT = /^((log|sign)[ -]?(out|off)\b|abmelden|ausloggen|(se )?déconne|cerrar sesi[oó]n|esci$|sair$|uitloggen|выйти|退出|登出|ログアウト|로그아웃)/i;
  const ADDRESS = /(^|[/=:#]|%3a)(user[-_]?|wp-)?(log|sign)[-_]?[io]n(\.\w+)?\/?($|[?&#])/i;
  const all = (/** @type {string} */ css) => [...document.querySelectorAll(css)];
  const isShown = (/** @type {Element} */ each) => (stage === "styled" ? each.checkVisibility({ visibilityProperty: true }) : !each.closest(HIDDEN));
  const wordsOf = (/** @type {Element} */ each) =>
    (each.textContent?.trim() || each.getAttribute("aria-label") || each.getAttribute("value") || "").replace(/\s+/g, " ");

  const leadOut = all(
    ["href", "action", "data-url"].flatMap((name) => ["logout", "signout", "sign_out", "sign-out"].map((word) => `[${name}*=${word} i]`)).join(),
  );
  if (leadOut.some(isShown)) return "";
  const controls = all("a, button, [role=button], [role=menuitem], input[type=submit]");
  const waysOut = [...leadOut, ...controls.filter((each) => OUT.test(wordsOf(each)))];
  if (waysOut.some(isShown)) return "";

  const isOffered = controls.some((each) => {
    const href = each.getAttribute("href");
    const host = /^(?:https?:)?\/\/([^/?#]*)/i.exec(href ?? "")?.[1] ?? location.host;
    if (href === null ? stage === "served" : host !== location.host) return false;
    // An article about signing in has such an address too, but more words.
    return (offers.test(wordsOf(each)) || (ADDRESS.test(href ?? "") && wordsOf(each).length < 20)) && isShown(each);
  });
  if (stage !== "served") {
    const isAtSignIn = ADDRESS.test(location.pathname + location.search + location.hash);
    const passwords = all("input[type=password]").filter(isShown);
    if (passwords.length === 1 && (isOffered || isAtSignIn || waysOut.length === 0)) return "form";
    if (isAtSignIn && (isOffered || all("input[autocomplete~=username], input[type=email]").some(isShown))) return "form";
  }
  return isOffered && waysOut.length === 0 ? "offer" : "";
}
