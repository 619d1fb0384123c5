import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';

const folder = fs.mkdtempSync('/tmp/node-');
fs.writeFileSync(`${folder}/a.mjs`, 'export default "imported";');
await fs.promises.copyFile(`${folder}/a.mjs`, `${folder}/b.mjs`);
await fs.promises.rename(`${folder}/b.mjs`, `${folder}/c.mjs`);
console.log(fs.readdirSync(folder), (await fs.promises.stat(`${folder}/c.mjs`)).size);
console.log((await import(`${folder}/c.mjs`)).default, execFileSync('ls', { cwd: folder, encoding: 'utf8' }));
fs.rmSync(folder, { recursive: true });
console.log(fs.existsSync(folder), fs.readdirSync('/').includes('usr'), os.userInfo().homedir === process.env.HOME);
