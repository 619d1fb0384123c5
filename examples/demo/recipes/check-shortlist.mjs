// @ts-check
// Stands in front of state/*.json. What it prints goes back to the manager, so it says how to put the file right.
import { readFileSync } from 'node:fs';

/**
 * @param {string} content
 * @returns {string[]}
 */
function faultsOf(content) {
  let picks;
  try {
    picks = JSON.parse(content)?.picks;
  } catch (error) {
    return [`it is not JSON: ${error}`];
  }
  if (!Array.isArray(picks)) return ['it must be {"picks": [{"id": …, "weight": …}]}'];
  const isFraction = (/** @type {unknown} */ weight) => typeof weight === 'number' && weight > 0 && weight <= 1;
  const wrong = picks.filter((pick) => !isFraction(pick?.weight));
  if (wrong.length > 0) return wrong.map((pick) => `${pick?.id} has weight ${pick?.weight}; write 15% as 0.15`);
  return picks.reduce((sum, pick) => sum + pick.weight, 0) > 1 + 1e-9 ? ['the weights add up to more than 1'] : [];
}

const faults = faultsOf(JSON.parse(readFileSync(0, 'utf8')).content);
faults.forEach((fault) => console.error(fault));
process.exitCode = faults.length > 0 ? 1 : 0;
