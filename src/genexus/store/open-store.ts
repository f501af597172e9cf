import type { Caller } from '../../core/index.js';
import type { Runtime } from '../../runtime/index.js';
import { connectionOf } from '../live/connection.js';
import { LiveStore } from '../live/live-store.js';
import { isOn, namesLiveKb, type Settings } from '../settings.js';
import type { Store } from './store.js';
import { WorkspaceStore } from './workspace-store.js';

/**
 * Opens the store that `GX_LIVE` selects. By default a configured live KB is used only if the workspace has no GeneXus
 * objects.
 */
export async function openStore(runtime: Runtime, caller: Caller, settings: Settings): Promise<Store> {
  const workspace = new WorkspaceStore(runtime, caller);
  const isEmpty = async (): Promise<boolean> => {
    const { objects, envelopes } = await workspace.read();
    return objects.length + envelopes.length === 0;
  };
  const isLive = settings.live === undefined ? namesLiveKb(settings) && (await isEmpty()) : isOn(settings.live);
  return isLive ? new LiveStore(connectionOf(settings)) : workspace;
}
