import { userIdOf } from '../../core/index.js';
import type { BUILT_IN_ACTIONS, BuiltInModule } from '../../mdl/built-in-actions/catalog.js';
import { verifyPassword } from '../../sign-in/verify-password.js';
import { AUDIT_TRAIL_ACTIONS } from './audit-trail.js';
import { clientStep } from './client.js';
import { DATE_ACTIONS } from './dates.js';
import { EMAIL_CONNECTOR_ACTIONS } from './email-connector.js';
import { ENCRYPTION_ACTIONS } from './encryption.js';
import { EXECUTION_ACTIONS } from './execution.js';
import { FEEDBACK_ACTIONS } from './feedback.js';
import { FILE_ACTIONS } from './files.js';
import type { Implementations } from './implementation.js';
import { MESSAGE_ACTIONS } from './messages.js';
import { NANOFLOW_ACTIONS } from './nanoflow-commons.js';
import { OBJECT_ACTIONS } from './objects.js';
import { OQL_ACTIONS } from './oql.js';
import { log, OTHER_ACTIONS, raise } from './others.js';
import { TEXT_ACTIONS } from './text.js';

export const MODULES: { readonly [Module in BuiltInModule]: Implementations<(typeof BUILT_IN_ACTIONS)[Module]> } = {
  System: {
    async VerifyPassword({ userName, password }, { run }) {
      if (userName === null || password === null) return false;
      const { session } = run;
      const user = await verifyPassword(session, userName, password, (work) => run.writeApart(work));
      if (user && user.id === userIdOf(session.caller)) session.proven.ownPassword = true;
      return user !== undefined;
    },
  },
  Modelwright: MESSAGE_ACTIONS,
  CommunityCommons: {
    ...TEXT_ACTIONS,
    ...DATE_ACTIONS,
    ...OBJECT_ACTIONS,
    ...FILE_ACTIONS,
    ...EXECUTION_ACTIONS,
    ...OTHER_ACTIONS,
  },
  NanoflowCommons: NANOFLOW_ACTIONS,
  FeedbackModule: FEEDBACK_ACTIONS,
  OQL: OQL_ACTIONS,
  Encryption: ENCRYPTION_ACTIONS,
  Email_Connector: EMAIL_CONNECTOR_ACTIONS,
  AuditTrail: AUDIT_TRAIL_ACTIONS,
  UnitTesting: {
    ReportStepJava: ({ message }, { run }) => log(run, 'UnitTesting', null, message),
    ThrowAssertionFailed: ({ message }) => raise('unittesting.TestManager$AssertionException', message),
  },
  WebActions: {
    FocusNext: clientStep('focus next'),
    FocusPrevious: clientStep('focus previous'),
    ScrollTo: clientStep('scroll to'),
    SetFocus: clientStep('set focus'),
  },
  DataWidgets: {
    Clear_Selection: clientStep('clear selection'),
    Reset_All_Filters: clientStep('reset all filters'),
    Reset_Filter: clientStep('reset filter'),
  },
  // A home microflow looks for a link that waits for its session. No deep link is served, so none does.
  DeepLink: { GetCurrentSessionID: () => '' },
  Atlas_Core: { ReloadWithState: clientStep('reload') },
};
