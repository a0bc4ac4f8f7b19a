import { planAcls } from '../../../lib/infra/admin/acl-plan.ts';
import { brokersPrincipal } from '../../../lib/infra/admin/logins.ts';

const acl = (text) => {
  const [user, operation, resourceType, resourceName, patternType = 'LITERAL'] = text.split(' ');
  return { principal: `User:${user}`, resourceType, resourceName, patternType, operation };
};
const show = ({ principal, operation, resourceType, resourceName }) =>
  `${principal.slice(5)} ${operation} ${resourceType} ${resourceName}`;

const plan = (wanted, live, more = {}) => {
  const { create, remove } = planAcls(
    { acls: wanted.map(acl), admin: 'User:admin', brokers: 'User:brokers', formerPrincipals: [], ...more },
    live.map(acl),
  );
  return { create: create.map((step) => step.map(show)), remove: remove.map(show) };
};

const POLLING = [
  'match DESCRIBE_CONFIGS CLUSTER kafka-cluster',
  'match READ TOPIC smile',
  'match WRITE TOPIC ours',
  'match READ GROUP g',
];
const BROKERS = ['brokers READ TOPIC *', 'brokers CLUSTER_ACTION CLUSTER kafka-cluster'];
const ADMIN = 'admin ALTER CLUSTER kafka-cluster';
const shared = { ownTopics: ['ours'], foreignTopics: ['smile'] };

test('the ACLs of the admin and the brokers are in force before any ACL could shut them out', () => {
  expect(plan([...POLLING, ADMIN], []).create).toEqual([[...BROKERS, ADMIN], POLLING]);
});

test("the brokers' principal is their cluster's domain", () => {
  expect(brokersPrincipal('b-2.live.a1b2c3.c4.kafka.us-east-2.amazonaws.com:9096')).toBe(
    'User:CN=*.live.a1b2c3.c4.kafka.us-east-2.amazonaws.com',
  );
});

test("the admin loses ALL on our own cluster, and keeps it on someone else's", () => {
  const all = ['admin ALL CLUSTER kafka-cluster'];
  expect([plan([ADMIN], all).remove, plan([], all, { shared }).remove]).toEqual([all, []]);
});

test('a second run changes nothing', () => {
  expect(plan(POLLING, [...POLLING, ...BROKERS])).toEqual({ create: [], remove: [] });
});

test("only our own users' stale ACLs are removed, and never the admin's", () => {
  const live = ['match READ TOPIC old', 'gone WRITE TOPIC ours', 'stranger READ TOPIC ours', 'admin ALL TOPIC old'];
  expect(plan(POLLING, live, { formerPrincipals: ['User:gone', 'User:admin'] }).remove).toEqual([
    'match READ TOPIC old',
    'gone WRITE TOPIC ours',
  ]);
});

test("on a shared cluster, others' open resources stay open", () => {
  expect(plan(POLLING, [], { shared }).create).toEqual([
    ['brokers READ TOPIC ours', 'admin ALL TOPIC ours'],
    ['match WRITE TOPIC ours', 'match READ GROUP g'],
  ]);
});

test.each(['cdr WRITE TOPIC smile', 'cdr ALL TOPIC *', 'cdr READ TOPIC sm PREFIXED'])(
  'on a shared cluster, a topic that %s closes is opened to our user',
  (closing) => {
    const [admin, users] = plan(POLLING, [closing, 'owner ALL CLUSTER kafka-cluster'], { shared }).create;
    expect(admin).toContain('admin DESCRIBE TOPIC smile');
    expect(users).toEqual(POLLING);
  },
);
