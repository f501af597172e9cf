import type { Caller } from '../../core/index.js';
import type { Runtime } from '../../runtime/index.js';
import { connectionOf } from '../live/connection.js';
import { LiveStore } from '../live/live-store.js';
import { isOn, namesLiveKb, type Settings } from '../settings.js';
import type { Store } from './store.js';
import { WorkspaceStore } from './workspace-store.js';

/** `GX_LIVE` decides. Without it, a configured KB is used only while the workspace has nothing of GeneXus. */
export async function openStore(runtime: Runtime, caller: Caller, settings: Settings): Promise<Store> {
  const workspace = new WorkspaceStore(runtime, caller);
  const isEmpty = async (): Promise<boolean> => {
    const { objects, envelopes } = await workspace.read();
    return objects.length + envelopes.length === 0;
  };
  const isLive = settings.live === undefined ? namesLiveKb(settings) && (await isEmpty()) : isOn(settings.live);
  return isLive ? new LiveStore(connectionOf(settings)) : workspace;
}
