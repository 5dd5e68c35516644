// Tabs, and buttons that copy the text before them.
for (const tabs of document.querySelectorAll(".tabs")) {
  const [buttons, panels] = ["tab", "tabpanel"].map((role) => tabs.querySelectorAll(`[role=${role}]`));
  buttons.forEach((button, chosen) => button.addEventListener("click", () => {
    buttons.forEach((other, index) => other.ariaSelected = index === chosen);
    panels.forEach((panel, index) => panel.hidden = index !== chosen);
  }));
}

for (const button of document.querySelectorAll(".copy")) {
  button.addEventListener("click", async () => {
    const text = button.previousElementSibling;
    // A page served over plain HTTP has no clipboard, and leaves the text selected.
    getSelection().selectAllChildren(text);
    if (!navigator.clipboard) return;
    await navigator.clipboard.writeText(text.textContent);
    button.textContent = "Copied";
    setTimeout(() => button.textContent = "Copy", 1500);
  });
}
