const MOST_MARKED = 200_000;

/** The keywords of MDL and FlowScript. Stored text has them in lower case. */
const KEYWORDS =
  `create modify or and not null default unique persistent entity association enumeration microflow nanoflow page module role grant extends \
index on from to where returns begin end if then elsif else loop while in case when declare set retrieve change commit delete \
execute call return throw function const let for of try catch`.replaceAll(' ', '|');

const CLASSES = ['comment', 'quoted', 'keyword'];
/** A group for each of `CLASSES`. The languages spell comments and quoted text much alike. */
const MARKED = new RegExp(
  [
    /(\/\*[\s\S]*?\*\/|(?:^|(?<=\s))(?:--|\/\/).*)/.source,
    /('[^'\n]*'|"[^"\n]*")/.source,
    `(?<![\\w$./-])(${KEYWORDS})(?![\\w.:-])`,
  ].join('|'),
  'gm',
);

export function Source({ text, language }: { text: string; language: string }) {
  // GNN is mostly prose.
  const parts = text.length > MOST_MARKED || language === 'gnn' ? [text] : text.split(MARKED);
  return (
    <pre class="source">
      {parts.map((part, index) => {
        const kind = CLASSES[(index % (CLASSES.length + 1)) - 1];
        return part && kind ? (
          <span key={index} class={kind}>
            {part}
          </span>
        ) : (
          part
        );
      })}
    </pre>
  );
}
