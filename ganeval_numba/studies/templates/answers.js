// The answers file.

// A spreadsheet would run =1+1 and turn 007 into 7, so text that does not start with a letter gets
// a leading apostrophe. read_study_answers takes it off again.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const text = /^\p{L}/u.test(value) ? value : `'${value}`;
  return `"${text.replaceAll('"', '""')}"`;
}

// The page's file name without its extension. Unlike decodeURIComponent, this cannot throw.
function pageName() {
  const file = location.pathname.split("/").pop().replace(/[+&]/g, encodeURIComponent);
  return new URLSearchParams(`name=${file}`).get("name").replace(/\.html?$/i, "") || "index";
}

// Returns the name of the file.
function saveAnswers(columns, rows, session) {
  const lines = [columns, ...rows.map((row) => columns.map((column) => csvCell(row[column])))];
  // The byte-order mark tells Excel that the file is UTF-8.
  const text = "\ufeff" + lines.map((cells) => cells.join(",") + "\r\n").join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = `answers-${session}.csv`;
  link.click();
  return link.download;
}
