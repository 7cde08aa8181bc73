// Shows one step at a time. Without scripts, and on paper, every step shows.

function stepThrough(section) {
  const steps = section.querySelectorAll(".step");
  const [previous, choice, next] = section.querySelector("nav").children;

  function show(index) {
    if (index < 0 || index >= steps.length) return;
    steps.forEach((step, place) => step.classList.toggle("passed-over", place !== index));
    choice.selectedIndex = index;
    previous.disabled = index === 0;
    next.disabled = index === steps.length - 1;
  }

  previous.onclick = () => show(choice.selectedIndex - 1);
  next.onclick = () => show(choice.selectedIndex + 1);
  choice.onchange = () => show(choice.selectedIndex);
  addEventListener("keydown", ({ key, target, altKey }) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (move && !altKey && !target.matches("input, select")) show(choice.selectedIndex + move);
  });
  show(0);
}

document.querySelectorAll("#steps").forEach(stepThrough);
