// @ts-check
// How far one symbol's last close stands from its moving average.
import { readFileSync } from 'node:fs';
import { closesOf } from '../lib/closes.mjs';

const request = JSON.parse(readFileSync(0, 'utf8'));
const days = request.parameters.window ?? 50;
const closes = closesOf(request).slice(-days);

if (closes.length < days) {
  console.log(JSON.stringify({ ok: true, empty: true, reason: `${closes.length} closes, and ${days} are needed` }));
} else {
  const average = closes.reduce((sum, close) => sum + close) / days;
  const aboveAverage = Number((closes[days - 1] / average - 1).toFixed(4));
  console.log(JSON.stringify({ ok: true, output: { id: request.itemId, days, aboveAverage } }));
}
