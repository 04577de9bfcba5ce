// Switches between the light and the dark theme, and remembers a choice that differs from the system's.
// This is not a module, since modules run after the page has been painted in the wrong theme.

{
  const KEY = "artpose-theme";
  const system = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (system.matches ? "dark" : "light");
  const root = document.documentElement;

  const apply = () => {
    root.dataset.theme = localStorage.getItem(KEY) ?? systemTheme();
    document.getElementById("theme")?.setAttribute("aria-pressed", root.dataset.theme === "dark");
  };

  document.addEventListener("click", ({ target }) => {
    if (!target.closest("#theme")) return;
    const wanted = root.dataset.theme === "dark" ? "light" : "dark";
    if (wanted === systemTheme()) localStorage.removeItem(KEY);
    else localStorage.setItem(KEY, wanted);
    apply();
  });

  system.addEventListener("change", apply);
  for (const type of ["DOMContentLoaded", "pageshow", "storage"]) addEventListener(type, apply);
  apply();
}
