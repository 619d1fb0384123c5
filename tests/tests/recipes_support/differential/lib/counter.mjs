// @ts-check
export let count = 0;
export const bump = () => (count += 1);
export const order = ['counter'];
