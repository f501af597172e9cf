import { useEffect, useState } from 'preact/hooks';

/** A route is the parts of the URL's fragment, so that Back and bookmarks work. */
export type Route = readonly (string | undefined)[];

export const href = (...parts: readonly (string | number)[]): string => `#/${parts.map(encodeURIComponent).join('/')}`;

export function go(address: string): void {
  location.hash = address;
}

function currentRoute(): Route {
  try {
    return location.hash.split('/').slice(1).map(decodeURIComponent);
  } catch {
    return [];
  }
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  return route;
}
