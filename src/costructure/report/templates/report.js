// Every figure is drawn at once, not when it scrolls into view, so that a print has them all.
(async () => {
  for (const figure of document.querySelectorAll("figure")) {
    const chart = figure.querySelector(".chart");
    try {
      await costructureEmbed(chart, figure.querySelector("script").textContent);
    } catch (error) {
      chart.textContent = `This figure could not be drawn: ${error.message}`;
      console.error(error);
    }
  }
  const button = document.getElementById("print");
  button.addEventListener("click", () => window.print());
  button.disabled = false;
  document.body.dataset.drawn = "all";
  // The figures have pushed down whatever a link pointed at.
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
})();
