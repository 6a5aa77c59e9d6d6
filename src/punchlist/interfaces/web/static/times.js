// Shows each time in the person's own zone.

function localise() {
  const today = new Date().toDateString();
  for (const element of document.querySelectorAll("time")) {
    if (!element.textContent.endsWith("UTC")) continue;
    const moment = new Date(element.dateTime);
    const day = moment.toDateString() === today ? {} : { month: "short", day: "numeric" };
    element.textContent = moment.toLocaleString([], { ...day, hour: "numeric", minute: "2-digit" });
  }
}

localise();
document.addEventListener("refreshed", localise);
