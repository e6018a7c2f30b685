// Sphinx's usual weights, and a lead for a page whose title has the whole phrase that was sought.
var Scorer = {
  objNameMatch: 11,
  objPartialMatch: 6,
  objPrio: { 0: 15, 1: 5, 2: -5 },
  objPrioDefault: 0,
  title: 15,
  partialTitle: 7,
  term: 5,
  partialTerm: 2,
  score: ([, title, anchor, , score]) => {
    const phrase = (new URLSearchParams(location.search).get("q") || "").trim().toLowerCase();
    const place = title.toLowerCase().indexOf(phrase);
    return phrase && !anchor && place >= 0 ? score + 200 - Math.min(place, 50) : score;
  },
};
