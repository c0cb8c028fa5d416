import { setTimeout as sleep } from 'node:timers/promises';
import { json, type Routes } from '../../stand-in/http.ts';
import { appPage, appScript } from '../react-app.ts';
import { type Served, serve } from '../serve.ts';
import { WIDGETS, type WidgetName } from './names.ts';

export { WIDGETS, type WidgetName };

export interface Widgets extends Served {
  /** A page with that widget alone, which shows its React state as JSON in `<output id="state">`. */
  urlOf(name: WidgetName): string;
}

const CITIES = ['Amsterdam', 'Berlin', 'Bern', 'Lima', 'Lisbon', 'London', 'Paris', 'São Paulo', 'Zürich'];
const SUGGESTION_LATENCY_MS = 200;

export async function startWidgets(): Promise<Widgets> {
  const script = await appScript(new URL('web/main.tsx', import.meta.url));
  const routes: Routes = {
    'GET /app.js': () => script,
    'GET /api/cities': async ({ url }) => {
      const wanted = url.searchParams.get('q')?.toLowerCase() ?? '';
      await sleep(SUGGESTION_LATENCY_MS);
      return json(CITIES.filter((city) => city.toLowerCase().includes(wanted)));
    },
  };
  for (const name of WIDGETS) routes[`GET /${name}`] = () => appPage(`Widget: ${name}`);
  const served = await serve(routes);
  return { ...served, urlOf: (name) => `${served.url}/${name}` };
}
