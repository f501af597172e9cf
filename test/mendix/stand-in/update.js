import { REFERENCES } from './constructors.js';
import { idOf, isElement, Reference, Refusal, valueAt, walk } from './model.js';

const UNREMOVABLE = /\$(AccessRule|MemberAccess|StartWorkflowActivity|\w+StartActivity)$/;

const nameOf = (root, rootName, element) => [...walk(root, '', rootName)].find((one) => one.element === element).name;

/** Whatever refers to a removed element goes with it. */
function removeUsers(root, rootName, removed, removedName) {
  const uses = (item) =>
    isElement(item) &&
    Object.entries(item).some(([key, value]) =>
      value instanceof Reference
        ? value.target === removed
        : ['attribute', 'association'].includes(key) && value === removedName,
    );
  for (const { element } of [...walk(root, '', rootName)]) {
    for (const [key, value] of Object.entries(element))
      if (Array.isArray(value)) element[key] = value.filter((item) => !uses(item));
  }
}

function applyOperation({ project, constructors, replaces }, root, rootName, { path, operation }) {
  const key = path.split('/').at(-1);
  const [holder, held] = [valueAt(root, path.slice(0, -key.length)), valueAt(root, path)];
  if (Array.isArray(held) === (operation.type === 'set')) {
    throw new Refusal(
      `Property '${key}' is ${Array.isArray(held) ? "an array. Use 'add' or 'remove' operation instead" : 'no array'}.`,
    );
  }
  if (operation.type === 'set') {
    if (isElement(held) && !replaces)
      throw new Refusal(`At '${path}' it is only allowed to set primitive or reference properties directly`);
    if (REFERENCES.includes(key)) project.resolve(operation.value ?? '', key);
    if (key.endsWith('Outcome')) {
      const found = [...walk(root, '', rootName)].find(({ element }) => idOf(element) === operation.value);
      if (!found) throw new Refusal(`Element with id ${operation.value} not found.`);
      holder[key] = new Reference(found.element);
      return;
    }
    const before = key === 'name' && nameOf(root, rootName, holder);
    holder[key] = constructors.make(operation.value, root);
    if (before && !root.flow) project.rename(before, nameOf(root, rootName, holder));
    return;
  }
  const { index = held.length } = operation;
  if (index > held.length - Number(operation.type === 'remove')) {
    throw new Refusal(`Index ${index} is out of bounds for array '${key}' with length ${held.length}`);
  }
  if (operation.type === 'add') {
    if (!isElement(operation.value)) throw new Refusal(`{"${path}/$Type":"Expected an element with $Type property."}`);
    // Boundary events do not stay in the order in which they are added.
    held.splice(key === 'boundaryEvents' ? 0 : index, 0, constructors.make(operation.value, root));
    return;
  }
  const isLastEnd = path === '/flow/activities' && index === held.length - 1;
  if (UNREMOVABLE.test(held[index].$Type) || isLastEnd)
    throw new Refusal(`Element of type ${held[index].$Type} cannot be removed`);
  const name = nameOf(root, rootName, held[index]);
  removeUsers(root, rootName, held.splice(index, 1)[0], name);
}

/** How to put the document back as it is now. */
function checkpoint(root, rootName) {
  const saved = [...walk(root, '', rootName)].map(({ element }) => [
    element,
    Object.fromEntries(Object.entries(element).map(([key, value]) => [key, Array.isArray(value) ? [...value] : value])),
  ]);
  return () => {
    for (const [element, fields] of saved) Object.assign(element, fields);
  };
}

/** Before 11.14 a batch is atomic. From then on, what came before the failure stays. */
export function updateDocument(studio, { documentType, documentName, operations }) {
  if (documentName) studio.project.writable(documentName.split('.')[0]);
  const root = studio.project.document(documentType, documentName);
  const pathsOf = (type) => operations.filter(({ operation }) => operation.type === type).map(({ path }) => path);
  if (!studio.replaces && pathsOf('add').some((path) => pathsOf('remove').includes(path)))
    throw new Refusal('Add and remove on one array must go in separate calls.');
  const restore = checkpoint(root, documentName);
  for (const [index, one] of operations.entries()) {
    try {
      const fault = studio.faults.operation?.(one);
      if (fault === 'drop') continue;
      if (fault) throw new Refusal(fault);
      applyOperation(studio, root, documentName, one);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (!studio.replaces) restore();
      const heading = 'Update operation failed with errors (in format [<operation index>]<operationPath>: <output>):';
      throw studio.replaces ? new Refusal(`${heading}\n'[${index}]${one.path}': ${error.message}`) : error;
    }
  }
  // Measured on 11.14, which checks the whole document after each update.
  const isOpen = ({ element: { $Type, flow } }) =>
    /\$Interrupting.*BoundaryEvent/.test($Type) && !/\$(EndWorkflow|JumpTo)/.test(flow.activities.at(-1)?.$Type);
  if (studio.replaces && root.flow && [...walk(root, '', documentName)].some(isOpen)) {
    restore();
    throw new Refusal('CE0105: An interrupting boundary event must end in a jump or an end.');
  }
  return 'SUCCESS: All operations have been performed successfully.';
}
