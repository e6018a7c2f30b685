// One participant's trials: which images they see, and in what order.

const range = (length) => Array.from({ length }, (_, index) => index);

function shuffled(items) {
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const other = Math.floor(Math.random() * (last + 1));
    [result[last], result[other]] = [result[other], result[last]];
  }
  return result;
}

// Returns blocks of trials. A trial holds the pictures to show and the columns to record.
function planBlocks(study) {
  const decks = new Map(study.sources.map((source) => [source, shuffled(source.images.keys())]));
  const draw = (source) => {
    const index = decks.get(source).pop();
    return { index, picture: source.images[index] };
  };
  return (study.mode === "pairwise" ? planPreferences : planJudgements)(study, draw);
}

// Every block is half real and half one model, and the blocks come in random order.
function planJudgements(study, draw) {
  const real = study.sources.find((source) => source.real);
  const models = study.sources.filter((source) => !source.real);
  return shuffled(range(study.blocks).flatMap(() => models)).map((model) =>
    shuffled(range(study.trials)).map((slot) => {
      const [source, truth] = slot % 2 ? [real, "real"] : [model, "generated"];
      const { index, picture } = draw(source);
      return { pictures: [picture], columns: { model: model.name, truth, image: index } };
    }),
  );
}

// Every pair of sources comes up equally often, to within one, and sides are random.
function planPreferences(study, draw) {
  const pairs = shuffled(
    study.sources.flatMap((first, at) => study.sources.slice(at + 1).map((next) => [first, next])),
  );
  const trials = shuffled(range(study.blocks * study.trials)).map((slot) => {
    const [left, right] = shuffled(pairs[slot % pairs.length]);
    const [first, second] = [draw(left), draw(right)];
    return {
      pictures: [first.picture, second.picture],
      columns: {
        left: left.name,
        left_image: first.index,
        right: right.name,
        right_image: second.index,
      },
    };
  });
  return range(study.blocks).map(() => trials.splice(0, study.trials));
}
