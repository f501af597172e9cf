import { createHash } from 'node:crypto';
import { type Content, Markup, markup } from '../markup.js';

const STYLE = new Markup(`
:root { --ink: #1f2933; --faint: #5b6773; --rule: #dfe4ea; --blue: #1d5fa8; --orange: #c2570c; }
* { box-sizing: border-box; }
body { margin: 0; background: #f5f7f9; color: var(--ink); font: 15px/1.55 system-ui, sans-serif; overflow-wrap: break-word; }
h1, .faint, .prose, .notes, .equations, .figures, .files dd, .findings td:last-child { overflow-wrap: anywhere; }
header, main, footer { max-width: 1120px; margin: 0 auto; padding: 0 20px; }
header { padding-top: 28px; }
footer { padding-bottom: 32px; color: var(--faint); font-size: 13px; }
h1 { margin: 6px 0 8px; font-size: 30px; line-height: 1.2; }
h2 { margin: 0 0 12px; font-size: 19px; }
h3 { margin: 0 0 6px; font-size: 13px; }
a { color: var(--blue); text-decoration: none; }
a:hover { text-decoration: underline; }
nav { display: flex; flex-wrap: wrap; gap: 4px 20px; margin: 14px 0 0; }
section { margin: 18px 0; padding: 20px 24px; background: #fff; border: 1px solid var(--rule); border-radius: 10px; }
section > :last-child { margin-bottom: 0; }
svg { display: block; max-width: 100%; height: auto; }
code, pre { font: 13px/1.5 ui-monospace, monospace; }
audio { display: block; margin: 8px 0 14px; }
summary { cursor: pointer; color: var(--blue); }
.faint { color: var(--faint); font-size: 13px; }
.prose { margin: 0 0 16px; }
.prose p { margin: 6px 0; }
.prose .item { display: list-item; margin: 2px 0 2px 22px; }
.prose .inner { margin-left: 44px; list-style: circle; }
.equations { margin: 0; line-height: 1.8; white-space: pre-wrap; }
.scroll { overflow: auto; }
.picture { max-width: 100%; }
.picture svg { min-width: var(--least); }
#structure .picture { max-height: 85vh; }
#structure svg { margin: 0 auto; }
.gallery { display: flex; flex-wrap: wrap; gap: 14px 20px; align-items: flex-start; }
.figures { display: flex; flex-wrap: wrap; gap: 12px 36px; margin: 0; }
.figures dt { color: var(--faint); font-size: 12px; }
.figures dd { margin: 0; font-size: 19px; font-weight: 600; font-variant-numeric: tabular-nums; }
.badge { padding: 2px 9px; border-radius: 10px; background: #e8ecf0; font-size: 12px; font-weight: 600; white-space: nowrap; }
.sound { background: #dcf3e4; color: #17603a; }
.faulty, .unreadable, .error { background: #fde3df; color: #a11d12; }
.warning { background: #fdf0d5; color: #7c4f06; }
table { width: 100%; border-collapse: collapse; font-size: 14px; }
th { color: var(--faint); font-size: 12px; text-align: left; }
th, td { padding: 7px 14px 7px 0; border-bottom: 1px solid var(--rule); vertical-align: top; }
tbody tr:last-child td { border-bottom: 0; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
.notes { margin: 0 0 14px; padding: 8px 12px 8px 30px; background: #f3f6fa; border-radius: 6px; font-size: 14px; }
.files { display: grid; grid-template-columns: auto 1fr; gap: 8px 24px; margin: 0; font-size: 14px; }
.files dt { color: var(--faint); }
.files dd { display: flex; flex-wrap: wrap; gap: 2px 18px; margin: 0; }
.controls { display: flex; flex-wrap: wrap; gap: 8px; align-items: center; margin-bottom: 14px; }
.controls input { flex: 1; min-width: 120px; accent-color: var(--blue); }
.controls output { min-width: 150px; text-align: right; font-variant-numeric: tabular-nums; }
button { min-width: 64px; padding: 5px 12px; background: #fff; border: 1px solid #b6c0ca; border-radius: 6px; color: inherit; font: inherit; cursor: pointer; }
button:disabled { opacity: .45; cursor: default; }
#bars { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(300px, 100%), 1fr)); gap: 16px 36px; margin: 16px 0; }
.bar { display: grid; grid-template-columns: 110px 1fr 46px; gap: 8px; align-items: center; font-size: 13px; font-variant-numeric: tabular-nums; }
.bar span:first-child { overflow: hidden; text-align: right; text-overflow: ellipsis; white-space: nowrap; }
.bar.marked span:first-child { color: var(--orange); font-weight: 700; }
.track { position: relative; height: 14px; background: #eef1f5; border-radius: 3px; }
.track b { position: absolute; inset: 0 auto 0 0; background: var(--blue); border-radius: 3px; }
.track i { position: absolute; top: -2px; bottom: -2px; width: 2px; margin-left: -1px; background: var(--ink); outline: 1px solid #fff; }
.cursor { fill: #f5b800; opacity: .2; }
.source { margin: 10px 0 0; counter-reset: line; }
.source span::before { display: inline-block; width: 44px; margin-right: 14px; color: #98a2ad; text-align: right; content: counter(line); counter-increment: line; }
.source span:target { background: #fdf0d5; }
@media (max-width: 700px) {
  header, main, footer { padding-inline: 12px; }
  section { padding: 14px; }
  .findings tr { display: flex; flex-wrap: wrap; gap: 2px 8px; padding: 7px 0; border-bottom: 1px solid var(--rule); }
  .findings td { padding: 0; border: 0; }
  .files { grid-template-columns: 1fr; gap: 2px; }
  .models thead, .models .number { display: none; }
  .models tr { display: flex; flex-wrap: wrap; gap: 4px 8px; padding: 10px 0; border-bottom: 1px solid var(--rule); }
  .models td { padding: 0; border: 0; overflow-wrap: anywhere; }
  .models td:first-child { flex-basis: 100%; }
}
@media print {
  body { background: none; }
  nav, audio, .controls { display: none; }
  .picture svg { min-width: 0; break-inside: avoid; }
  #structure .picture { max-height: none; }
}
`);

/** A whole page, which loads nothing from the network and can run no script but the given one. */
export function htmlPage(title: string, header: Content, main: Content, script?: string): string {
  const allowed = script ? `'sha256-${createHash('sha256').update(script).digest('base64')}'` : "'none'";
  return markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="script-src ${allowed}">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${STYLE}</style>
</head>
<body>
<header>${header}</header>
<main>${main}</main>
<footer>Made with Modelwright.</footer>
${script && markup`<script>${new Markup(script)}</script>`}
</body>
</html>
`.text;
}

export const badge = (style: string, text: string): Markup => markup`<span class="badge ${style}">${text}</span>`;

export const figures = (entries: readonly (readonly [string, string | number | undefined])[]): Markup =>
  markup`<dl class="figures">${entries.map(
    ([name, value]) =>
      value !== undefined && markup`<div><dt>${name}</dt><dd>${value.toLocaleString('en-US')}</dd></div>`,
  )}</dl>`;

export const linkTo = (...segments: string[]): string => segments.map(encodeURIComponent).join('/');
