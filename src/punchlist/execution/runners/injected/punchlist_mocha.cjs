// Mocha. It takes one reporter only, and its modules move between releases, so we listen to the events that it emits.
"use strict";

const { EventEmitter } = require("events");
const { Writer, hideFromTests, isSelected, real, selection } = require("./punchlist_report.cjs");

const PROGRAM = /[\\/]mocha[^\\/]*[\\/](bin[\\/]_?mocha(\.js)?|lib[\\/]cli[\\/]cli\.c?js)$/;
const STATUSES = { pass: "passed", fail: "failed", pending: "skipped" };

const namesOf = (test) => (!test || test.root ? [] : [...namesOf(test.parent), test.title]);

// All files are loaded, since some only set the others up.
function keepSelected(runner) {
  const root = runner.suite;
  for (const kind of ["suites", "tests"]) root[kind] = root[kind].filter(({ file }) => !file || isSelected(file));
  const goOn = (suite) => [suite.bail(false), ...suite.suites.map(goOn)];
  goOn(root);
}

exports.watch = () => {
  if (!PROGRAM.test(real(process.argv[1] ?? ""))) return;
  const { emit } = EventEmitter.prototype;
  let writer, runner, loading;
  const begin = () => {
    writer ??= new Writer();
    hideFromTests();
  };

  function hear(source, type, first, second) {
    if (type === "pre-require" && source.root) {
      begin();
      loading = second;
    } else if (type === "start" && source.suite?.root && !runner) {
      begin();
      [runner, loading] = [source, null];
      if (selection) keepSelected(runner);
    } else if (source === runner && type === "end") {
      writer.end();
    } else if (source === runner && STATUSES[type]) {
      const file = first.file ?? first.parent?.file ?? first.ctx?.currentTest?.file ?? process.argv[1];
      writer.test(file, namesOf(first), STATUSES[type], second?.message);
    }
  }

  EventEmitter.prototype.emit = function (type, first, second) {
    if (typeof type === "string") hear(this, type, first, second);
    return emit.apply(this, arguments);
  };
  process.on("exit", (code) => {
    if (!code || !loading) return;
    writer.test(loading, [], "failed", "The file could not be loaded.");
    writer.end();
  });
};
