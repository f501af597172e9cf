import { href } from '../route.js';
import { NavLink } from './parts.js';

/** The title of each tab, by its name. */
type Titles<Name extends string> = Readonly<Record<Name, string>>;

const entriesOf = <Name extends string>(titles: Titles<Name>) => Object.entries(titles) as [Name, string][];

/** The tab that an address names, or else the first. */
export const tabOf = (titles: Titles<string>, asked = ''): string | undefined =>
  Object.hasOwn(titles, asked) ? asked : Object.keys(titles)[0];

/** The parts of a view, each with an address. */
export const ViewTabs = ({ view, titles, current }: { view: string; titles: Titles<string>; current?: string }) => (
  <nav class="tabs" aria-label={`Parts of ${view}`}>
    {entriesOf(titles).map(([name, title]) => (
      <NavLink key={name} to={href(view, name)} isCurrent={name === current}>
        {title}
      </NavLink>
    ))}
  </nav>
);

interface SwitchProps<Name extends string> {
  readonly titles: Titles<Name>;
  readonly current: Name;
  onChange(name: NoInfer<Name>): void;
}

export const Switch = <Name extends string>({ titles, current, onChange }: SwitchProps<Name>) => (
  <div class="tabs">
    {entriesOf(titles).map(([name, title]) => (
      <button key={name} type="button" aria-pressed={name === current} onClick={() => onChange(name)}>
        {title}
      </button>
    ))}
  </div>
);
