/** What a change does or did, a line for each thing. */
export type Report = Partial<Record<keyof typeof TITLES, readonly string[]>>;

const TITLES = {
  losses: 'Goes out of use',
  risks: 'Risks',
  plan: 'Plan',
  details: 'Details',
  values: 'Stored values',
  access: 'Access',
};
const FOLDED_ABOVE = 8;

/** A plan that is about to be confirmed starts unfolded, however long it is. */
export function ReportLists({ report, isPlan }: { report: Report; isPlan?: boolean }) {
  const lists = (Object.keys(TITLES) as (keyof Report)[]).map((key) => ({ key, lines: report[key] ?? [] }));
  return (
    <>
      {lists
        .filter(({ lines }) => lines.length > 0)
        .map(({ key, lines }) => {
          const needsConfirm = key === 'losses' || key === 'risks';
          return (
            <details
              key={key}
              class={needsConfirm ? 'lines notice' : 'lines'}
              open={needsConfirm || (isPlan && key === 'plan') || lines.length <= FOLDED_ABOVE}
            >
              <summary>
                {TITLES[key]} <span class="muted">{lines.length}</span>
              </summary>
              <ul>
                {lines.map((line, index) => (
                  <li key={index}>{line}</li>
                ))}
              </ul>
            </details>
          );
        })}
    </>
  );
}
