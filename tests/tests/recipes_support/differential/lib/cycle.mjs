// @ts-check
import { order } from './counter.mjs';
import { hoisted } from '../recipes/plain.mjs';

order.push(`cycle saw ${hoisted()}`);
await null;
order.push('cycle resumed');
