import type { EditPlan } from '../edit/edit-plan.js';
import type { ExportSelection, Package } from '../format/select.js';
import type { GxObject } from '../model/gx-object.js';
import type { KnowledgeBase } from '../model/knowledge-base.js';

/** One saved state of an object. */
export interface Version {
  readonly versionId: number;
  readonly userId: string | number | null;
  readonly userName: string | null;
  readonly timestamp: string;
  readonly description: string;
}

/** Records a write's changes in an edit plan. It may run more than once. */
export type EditPlanner<Result> = (plan: EditPlan) => Result;

export interface KbWriteResult<Result> {
  readonly result: Result;
  readonly plan: EditPlan;
  /** The KB as it was read back. */
  readonly kb: KnowledgeBase;
  /** The workspace's change. Null if nothing differed, and for a live KB. */
  readonly change: number | null;
  /** The write's author, as read back. */
  readonly userId: string | number | null;
  /** The author that the write should have, or null if that is not known. */
  readonly expectedUserId: string | number | null;
  readonly userName: string;
}

/** Selects the objects whose contents must be loaded. For the others, names and properties are enough. */
export type ObjectsToLoad = (kb: KnowledgeBase) => readonly GxObject[];

export const ALL_OBJECTS: ObjectsToLoad = (kb) => kb.objects;

export interface KbWriteOptions {
  /** The objects that the plan starts from. */
  readonly needed?: ObjectsToLoad;
  /** Whether the plan needs every object's contents, to find the users of those objects. */
  readonly readsAll?: boolean;
  /** The message for the workspace's history. */
  readonly message?: string;
}

/** The storage of a KB: the workspace, or a live GeneXus installation. */
export interface Store {
  readonly source: 'workspace' | 'live';
  read(needed?: ObjectsToLoad): Promise<KnowledgeBase>;
  write<Result>(planner: EditPlanner<Result>, options: KbWriteOptions): Promise<KbWriteResult<Result>>;
  /** Newest first. */
  versions(object: GxObject): Promise<Version[]>;
  /** A KB that holds the object as it was in that version. */
  readVersion(object: GxObject, versionId: number): Promise<KnowledgeBase>;
  export(select: (kb: KnowledgeBase) => ExportSelection): Promise<Package>;
}
