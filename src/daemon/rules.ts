import { z } from 'zod';
import { CometError } from '../base/errors.ts';
import { describeIssues, loosely } from '../base/loosely.ts';
import type { Rules } from '../guards/policy.ts';
import { sitePatterns } from '../guards/sites.ts';
import type { Config } from './config.ts';

/** The policy of config.json for one owner, tightened by its caller's variables. */
export function rulesFor({ policy }: Config, owner: string, env: Record<string, string>): Omit<Rules, 'privatePorts'> {
  const variable = <T>(name: string, schema: z.ZodType<T>, value: unknown = env[name]): T | undefined => {
    const { data, error } = schema.optional().safeParse(loosely(schema, value));
    if (error) throw new CometError('INVALID_CONFIG', `${name}: ${describeIssues(error)}. Correct or unset it.`);
    return data;
  };
  const sitesIn = (name: string): string[] | undefined =>
    variable(name, sitePatterns, env[name]?.split(/[\s,;]+/).filter(Boolean));
  // A model that gives another agentId in a call stays under the rules of the name that its client was started with.
  const names = [owner, env.COMET_AGENT_ID].map((name) => name?.toLowerCase());
  const own = Object.entries(policy.agents).filter(([name]) => names.includes(name.trim().toLowerCase()));
  return {
    ...policy,
    sites: [
      policy.sites,
      ...own.map(([, rules]) => rules),
      { allow: sitesIn('COMET_ALLOW_SITES'), deny: sitesIn('COMET_DENY_SITES') },
    ],
    evaluate: policy.evaluate && variable('COMET_EVALUATE', z.boolean()) !== false,
  };
}
