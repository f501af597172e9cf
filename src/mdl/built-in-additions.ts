/**
 * What later releases have added to the built-in elements, oldest first. Each text holds new elements, and whole new
 * definitions of earlier ones. A released text never changes: append another, and a step for it to `UPGRADE_STEPS`.
 */
export const BUILT_IN_ADDITIONS: readonly string[] = [];
