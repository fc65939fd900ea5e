// A site does not know its address when it is built, so a badge's snippet gets it here.
if (location.protocol.startsWith("http")) {
  for (const badge of document.querySelectorAll(".badge")) {
    const root = new URL("..", badge.querySelector("img").src).href.replace(/[()]/g, escape);
    for (const part of badge.querySelectorAll(".site-url")) part.textContent = root;
    badge.querySelector(".site-url-hint").hidden = true;
  }
}
