// @ts-check

/**
 * An item's daily closes, oldest first: the fund's where it holds any, and made-up ones for a `demo:` symbol.
 * @param {{ itemId: string, readings: { provider: string, normalized: { bars: { timestamp: string, close: number }[] } }[] }} request
 * @returns {number[]}
 */
export function closesOf({ itemId, readings }) {
  if (itemId.startsWith('demo:')) return randomWalk(itemId);
  const bars = readings.filter(({ provider }) => provider === 'prices').flatMap(({ normalized }) => normalized.bars);
  return bars.sort((a, b) => a.timestamp.localeCompare(b.timestamp)).map(({ close }) => close);
}

/**
 * The same for one name every time, since a recipe's answers are cached.
 * @param {string} name
 */
function randomWalk(name) {
  let state = [...name].reduce((hash, letter) => Math.imul(hash ^ letter.charCodeAt(0), 16777619), 2166136261);
  let close = 100;
  return Array.from({ length: 250 }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (close *= 0.98 + (0.04 * state) / 2 ** 32);
  });
}
