// Links the table of clusters to the search box and to the picture.

function linkClusters(section) {
  const picture = pictures.get(section.querySelector("figure"));
  const search = section.querySelector("input"), tally = section.querySelector("output");
  const rows = [...section.querySelectorAll("tbody")];
  const items = []; // in the order of the dots
  for (const item of section.querySelectorAll("[data-dot]")) items[item.dataset.dot] = item;
  const dotsOf = (elements) => [...elements].map((item) => Number(item.dataset.dot));
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const names = items.map((item) => folded(item.textContent));
  let chosen, found = [];

  function choose(row) {
    chosen = row;
    for (const other of rows) other.classList.toggle("chosen", other === row);
    const dots = dotsOf(row ? row.querySelectorAll("[data-dot]") : found);
    picture.focus = new Set(dots);
    picture.draw();
    return dots;
  }

  function find() {
    const query = folded(search.value.trim());
    const matches = (dot) => query !== "" && names[dot].includes(query);
    items.forEach((item, dot) => item.classList.toggle("found", matches(dot)));
    found = items.filter((_, dot) => matches(dot));
    const holders = new Set(found.map((item) => item.closest("tbody")));
    for (const row of rows) row.classList.toggle("passed-over", query !== "" && !holders.has(row));
    section.classList.toggle("searching", query !== "");
    tally.value = query && `${found.length.toLocaleString("en")} found`;
    return choose(undefined);
  }

  const zoomTo = (dots) => picture.zoomTo(dots.length ? dots : dotsOf(items));
  search.oninput = () => zoomTo(find());
  for (const row of rows) {
    row.onclick = () => {
      if (getSelection().isCollapsed) zoomTo(choose(row === chosen ? undefined : row));
    };
  }
  section.onpointerover = ({ target }) => picture.pointAt(dotsOf([target])[0]);
  const clusterOf = (dot) => items[dot].closest("tbody").querySelector("button").textContent;
  picture.describe = (dot) => `${items[dot].textContent}\n${clusterOf(dot)}`;
  picture.onPick = (dot) => {
    choose(items[dot]?.closest("tbody"));
    items[dot]?.scrollIntoView({ block: "nearest" });
  };
}

document.querySelectorAll("#clusters").forEach(linkClusters);
