import type { Route } from '../route.js';
import { Heading } from '../ui/parts.js';
import { tabOf, ViewTabs } from '../ui/tabs.js';
import { Access } from './access.js';
import { Diagram } from './diagram.js';
import { Documents } from './documents.js';

const TABS = { diagram: 'Diagram', documents: 'Documents', access: 'Who may do what' };

export function ModelView({ route: [asked, language, kind, name] }: { route: Route }) {
  const tab = tabOf(TABS, asked);
  return (
    <>
      <Heading title="Model">
        <ViewTabs view="model" titles={TABS} current={tab} />
      </Heading>
      {tab === 'diagram' && <Diagram />}
      {tab === 'documents' && <Documents open={language && kind && name ? { language, kind, name } : undefined} />}
      {tab === 'access' && <Access />}
    </>
  );
}
