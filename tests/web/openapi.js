// Checks replies against web/openapi.yaml.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Ajv from 'ajv/dist/2020.js';
import { parse } from 'yaml';
import { SOURCE } from './servers.js';

export const api = parse(readFileSync(join(SOURCE, 'web/openapi.yaml'), 'utf8'));

const ajv = new Ajv({ keywords: ['components'], allowUnionTypes: true });
ajv.addSchema({ components: api.components }, 'api');

export function checkSchema(name, value) {
  const valid = ajv.getSchema(`api#/components/schemas/${name}`);
  assert.ok(valid(value), `${name}: ${JSON.stringify(valid.errors)}`);
}

export const parametersOf = (path) => (api.paths[path].get.parameters ?? [])
  .map((each) => (each.$ref ? api.components.parameters[each.$ref.split('/').at(-1)] : each))
  .filter((each) => each.in === 'query');

/** Asks for a path under /api/v1/, and checks the reply against that path's schema. */
export async function checked(server, path) {
  const template = `/api/v1/${path.split('?')[0].replace(/\/\d+$/, '/{id}')}`;
  const { $ref } = api.paths[template].get.responses[200].content['application/json'].schema;
  const reply = await server.json(path);
  checkSchema($ref.split('/').at(-1), reply);
  return reply;
}
