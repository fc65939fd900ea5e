// The differences between two texts: by line, and then by word. Chinese goes by character.
"use strict";

hardgate.textDiff = (() => {
  const LINE = /[^\n]*\n|[^\n]+/g;
  const WORD = /[\p{sc=Latin}\p{sc=Cyrillic}\p{sc=Greek}\p{N}\p{M}_]+|[^\S\n]+|./gsu;
  // Were spaces units of their own, a match of two spaces could win over that of a word.
  const SPACED_WORD = new RegExp(`(?:${WORD.source})[^\\S\\n]*`, WORD.flags);
  const SENTENCE = /[^\n.!?。！？；，]*[\n.!?。！？；，]|.+/gs;
  // Time and memory grow with the square of this.
  const MOST_EDITS = 1500;

  // Myers' algorithm. Gives the runs [start in old, start in new, length] that the two share, or
  // null where they take too many edits.
  function shared(old, now) {
    const rounds = [];
    const cameDown = (last, edits, k) => k === -edits || (k !== edits && last[k + edits - 2] < last[k + edits]);
    const startOf = (edits, k) => {
      const last = rounds[edits - 1];
      if (!last) return 0;
      return cameDown(last, edits, k) ? last[k + edits] : last[k + edits - 2] + 1;
    };
    for (let edits = 0; edits <= MOST_EDITS; edits++) {
      const reach = (rounds[edits] = new Int32Array(2 * edits + 1));
      for (let k = -edits; k <= edits; k += 2) {
        let x = startOf(edits, k);
        while (x < old.length && old[x] === now[x - k]) x++;
        reach[k + edits] = x;
        if (x < old.length || x - k < now.length) continue;
        const runs = [];
        for (let back = edits; back >= 0; back--) {
          const start = startOf(back, k);
          const length = rounds[back][k + back] - start;
          if (length) runs.push([start, start - k, length]);
          if (back) k += cameDown(rounds[back - 1], back, k) ? 1 : -1;
        }
        return runs.reverse();
      }
    }
    return null;
  }

  function sharedEnds(old, now) {
    const most = Math.min(old.length, now.length);
    let [head, tail] = [0, 0];
    while (head < most && old[head] === now[head]) head++;
    while (head + tail < most && old.at(-1 - tail) === now.at(-1 - tail)) tail++;
    return [[0, 0, head], [old.length - tail, now.length - tail, tail]];
  }

  // Stretches of [old text, new text]. The two are equal where nothing changed.
  function stretches(before, after, [unit, ...finer]) {
    if (!unit || !before || !after || before === after) return [[before, after]];
    const [old, now] = [before, after].map((text) => text.match(unit));
    const keys = [old, now].map((units) => (unit === SPACED_WORD ? units.map((one) => one.trimEnd() || one) : units));
    const found = [];
    let [i, j] = [0, 0];
    for (const [x, y, length] of [...(shared(...keys) ?? sharedEnds(...keys)), [old.length, now.length, 0]]) {
      if (x > i || y > j) found.push(stretches(old.slice(i, x).join(""), now.slice(j, y).join(""), finer));
      for (let at = 0; at < length; at++) found.push(stretches(old[x + at], now[y + at], finer));
      [i, j] = [x + length, y + length];
    }
    return found.flat();
  }

  // A space alone between two changes would only break them up.
  function joined(parts) {
    const isChange = (part) => Boolean(part) && part[0] !== part[1];
    const found = [];
    parts.forEach(([old, now], at) => {
      const changed = old !== now || (old === " " && isChange(parts[at - 1]) && isChange(parts[at + 1]));
      const last = found.at(-1);
      if (last?.changed === changed) Object.assign(last, { old: last.old + old, now: last.now + now });
      else found.push({ changed, old, now });
    });
    return found;
  }

  // Sentences come between, so that one very long line with many edits is still told by word.
  return (before, after) => joined(stretches(before, after, [LINE, SENTENCE, SPACED_WORD, WORD]));
})();
