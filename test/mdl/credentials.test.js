// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the sources of flows.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { replaceFlowCredentials } from '../../src/flow/project/credentials.ts';
import { replaceMdlCredentials } from '../../src/mdl/credentials.ts';

// Each case marks the credentials that must be found «like this», and nothing else may be.

function expectFound(replace, kind, name, marked) {
  const text = marked.replace(/[«»]/g, '');
  expect(replace({ kind, name, text }, ({ value }) => `«${value}»`)).toBe(marked);
  const moved = replace({ kind, name, text }, () => '[secret X]');
  expect(replace({ kind, name, text: moved }, () => 'again')).toBe(moved);
}

test.each([
  ['StripeApiKey', '«sk_live_1»'],
  ['AccessToken', '«abc»'],
  ['ClientSecret', '«two words»'],
  ['DB_PASSWORD', '«!@#»'],
  ['AWSSecretAccessKey', '«a/b+c»'],
  ['ApiKeyProd', '«abc»'],
  ['Password2', '«abc»'],
  ...['StripeKey', 'OpenAIKey', 'ApiKey_Azure', 'PasswordSmtp', 'GitHubPAT'].map((name) => [
    name,
    '«k_9fJ2mQ7xT4bW8cN1zR6v»',
  ]),
  ...['PublicKey', 'CacheKey', 'AccessKeyId', 'Build'].map((name) => [name, 'k_9fJ2mQ7xT4bW8cN1zR6v']),
  ['TenantKey', '550e8400-e29b-41d4-a716-446655440000'],
  ['WebhookSecret', '«https://example.com/hooks/9fJ2mQ7xT4bW8cN1zR6v»'],
  ['Repository', 'https://«k_9fJ2mQ7xT4bW8cN1zR6v»@example.com/a'],
  ['Alerts', 'https://hooks.example.com/services/T01/B02/«9fJ2mQ7xT4bW8cN1zR6v»'],
  ['Alerts', 'https://example.com/api/webhooks/1234567890123456789/«9fJ2mQ7xT4bW8cN1zR6v-a_b»?wait=true'],
  ['Alerts', 'https://example.com/bot«123456:9fJ2mQ7xT4bW8cN1zR6v9fJ2mQ7xT4b»/sendMessage'],
  ['Help', 'https://example.com/docs/webhooks/getting-started-with-them'],
  ['Sheet', 'https://example.com/d/9fJ2mQ7xT4bW8cN1zR6v'],
  ['Db', 'Password=«my pass»;Server=db'],
  ['OAuthToken', 'https://example.com/oauth/token'],
  ['SubjectResetPassword', 'Your account'],
  ['NewPassword', 'Choose a new password'],
  ['HeaderApiKey', 'X-API-Key'],
  ['GRANT_TYPE_REFRESH_TOKEN', 'refresh_token'],
  ['SplitToken', ';'],
  ['NameToken', '{%Name%}'],
  ['ResetUrl', 'https://example.com/reset?token=${token}&api_key=%s'],
  ['Login', 'Basic «YW5uOnB3MQ==»'],
  ['Login', 'Bearer «abcdefg1»'],
  ['Plan', 'Basic Plan2026'],
  ['AuthHeader', 'Bearer «abc123def»'],
  ['Url', 'https://ann:«p@ss»@example.com/a'],
  ['Url', 'https://example.com/a?b=1&api_key=«abc»&c=2'],
  ['Url', 'https://example.com/a?key=«AIzaSy0123456789»'],
  ['Db', 'Server=db;User Id=ann;Password=«my pass»;Encrypt=true'],
  ['Db', 'jdbc:postgresql://db/shop?user=ann&password=«abc»'],
  ['Db', 'host=db password=«abc» dbname=shop'],
  ['Storage', 'AccountName=a;AccountKey=«YWJj==»;EndpointSuffix=b'],
  ...[
    'TokenLifetime',
    'PasswordMinLength',
    'TokenUrl',
    'ApiKeyHeader',
    'SortKey',
    'MaxToken',
    'PasswordLabel',
    'MsgWrongPassword',
    'UseToken',
    'Passport',
    'Compass',
  ].map((name) => [name, 'abc123']),
  ['Url', 'https://example.com:8443/a?email=a@b.c&key=colour&page_token=2'],
  ['Text', 'Basic settings'],
])('the constant %s = %s', (name, value) => {
  const text = `create or modify constant M.${name} ( Type: String, DefaultValue: '${value}' );`;
  expectFound(replaceMdlCredentials, 'constant', `M.${name}`, text);
});

test.each([
  "call rest service get $Url header 'Authorization' = 'Bearer ' + '«token»' header 'Accept' = 'text/plain' returns nothing;",
  "call rest service get $Url header 'Authorization' = 'Bearer «abc»' body 'text' returns nothing;",
  "call rest service get $Url header 'Authorization' = 'Bearer' + ' ' + $Token returns nothing;",
  "call rest service get $Url header 'Authorization' = 'Bearer ' + $Token header 'Idempotency-Key' = 'abc' returns nothing;",
  "call rest service get $Url header 'Authorization' = 'Basic ' + urlEncode('«ann:pw»') returns nothing;",
  "call rest service get $Url header 'X-API-Key' = if $Mode = 'live' then '«a1»' else '«b2»' returns nothing;",
  "call rest service get $Url auth basic 'ann' password '«pw»' timeout 3 returns nothing;",
  "call rest service get 'https://a.b/{1}?token={2}' with ({1} = 'items', {2} = '«abc»') returns nothing;",
  "call rest service get 'https://ann:' + '«pw»' + '@' + $Host + '/?access_token=' + $Token + '&a=b' returns nothing;",
  "@caption 'Fetch' call rest service get 'https://ann:«pw»@a.b' returns nothing;",
  "call rest service get 'https://a.b:' + '8443' + '/a' returns nothing;",
  `call rest service post $Url body '{"user": "ann", "password": "«pw»", "token": "{1}"}' with ({1} = $T) returns nothing;`,
  "call rest service post $Url body 'grant_type=password&client_secret=«abc»' returns nothing;",
  "declare $ApiKey String = '«sk_»' + '«live»'; declare $Name String = 'ann';",
  "set $Login/Password = trim('«pw»'); change $L (Name = 'ann', AccessToken = '«abc»', Note = 'x');",
  "$R = call microflow M.F (ClientSecret = ('«abc»'), Name = 'ann');",
  "if $Password = '«pw»' and $Name = 'ann' then return 'welcome'; end if;",
  "if $Password = '' then set $Text = 'empty'; end if;",
  "set $AccessToken = substring($Body, find($Body, 'access_token')); set $AuthToken = 'tok_' + $Id;",
  "change $Claim (Authorization = 'Approved', Secret = 'a plain remark', Token = ',');",
  "change $Claim (PriorAuthorization = 'Approved', AccountKey = 'REV', QueueToken = 'A' + toString($N));",
  "set $FeedbackPassword = $FeedbackPassword + 'Needs a digit. ';",
  "if $Action = 'ResetPassword' then set $Value = 'abc'; end if;",
  `call rest service get $Url header 'X-CSRF-Token' = 'Fetch' header 'X-Routing-Key' = 'orders' header 'Authorization' = 'Token token="' + $T + '"' returns nothing;`,
  "call rest service get $Url auth basic '«k_9fJ2mQ7xT4bW8cN1zR6v»' password '' returns nothing;",
  "retrieve $L from M.Login where [ApiKey = 'abc123']; set $Pwd = '«abc»';",
  "show message 'Password: ' + $Password; log info 'Token refreshed: ' + $Token; validation feedback $A/Password message 'Too short';",
])('in a microflow: %s', (body) => {
  expectFound(replaceMdlCredentials, 'microflow', 'M.F', `create or modify microflow M.F ()\nbegin\n  ${body}\nend;`);
});

test.each([
  [
    'entity',
    "create entity M.E (\n  ApiKey: String(20) not null error 'Give a key' default '«abc»',\n  Name: String default 'ann',\n  UseToken: Boolean default 'true'\n);",
  ],
  [
    'rest client',
    "create rest client M.C (BaseUrl: 'https://a.b', Authentication: basic (Username: 'ann', Password: '«pw»')) { operation Get { Headers: ('Api-Key': '«abc»', 'X-Token': '{token}') } };",
  ],
  [
    'database connection',
    "create database connection M.Db type 'PostgreSQL' connection string 'postgres://ann:«pw»@db/shop' username 'ann' password '«pw»';",
  ],
  [
    'settings',
    "alter settings constant 'M.ApiKey' value '«abc»' in configuration 'Default';\nalter settings constant 'M.Name' value 'ann' in configuration 'Default';",
  ],
  ['page', "create page M.P (Title: 'Password') { textbox password (Label: 'Password', Attribute: Password) };"],
  ['java action', 'create java action M.J () as $$ String apiKey = "«abc»"; String name = "ann"; $$;'],
  [
    'entity',
    '/**\n * From https://ann:«pw-123»@a.b, in the form https://user:password@host\n */\ncreate entity M.E ();',
  ],
  ['enumeration', "create enumeration M.K (Password 'Password', ApiKey 'API key');"],
])('in a %s', (kind, text) => expectFound(replaceMdlCredentials, kind, 'M.X', text));

test.each([
  'http.get({ url: "https://a.b/?api_key=«abc»", headers: { Authorization: "Bearer «abc»", Accept: "text/plain" } })',
  'http.get({ url, headers: { "X-API-Key": live ? "«a1»" : \'«b2»\', Authorization: `Bearer ${secret("RATES")}` } })',
  'const token = input.mode === "live" ? "«abc-123»" : input.token\nconst name = "ann"',
  'const apiKey = input.apiKey ?? "«abc»"\nlog({ message: "done" })',
  'headers["X-Auth-Token"] = `Basic ${btoa("«ann:pw»")}`',
  'const _flow = { config: { clientSecret: "«abc»" }, inputs: { apiKey: { type: "string", default: "«abc»" }, password: "string" } }',
  'const _flow = { tests: { one: { input: { password: "made-up" } } } }',
  'result.labels = { password: "Password", apiKey: "API key" }; result.token = reply.body["access_token"]',
  'http.get({ url, headers: { Authorization: "Bearer {{ config.token }}" } })',
  '// const apiKey = "«abc»"\n// The password is the user\'s own, see https://a.b\nconst name = "ann"',
  'const lineToken = "\\n"; const password = "\\t"; const apiKey = "\\u0000"',
  'result.errors = { password: "Password is required" }; result.columns = { apiKey: "api_key" }; result.user = { password: "***" }',
  'switch (kind) { case "password": return "masked" }',
  'http.get({ url, query: { key: "«k_9fJ2mQ7xT4bW8cN1zR6v»" } }); const key = "orders-2026"',
  'const broken = ({ password: "«abc»"',
])('in a flow: %s', (text) => expectFound(replaceFlowCredentials, 'flow', 'M.F', text));

test('in YAML, where a value gets quotes', () => {
  const text = 'config:\n  apiKey: abc # mine\n  pin:\n    password: 0123\n  url: https://ann:pw@a.b\n  name: ann\n';
  expect(replaceFlowCredentials({ kind: 'settings', name: 'M.engine', text }, ({ value }) => `«${value}»`)).toBe(
    'config:\n  apiKey: "«abc»" # mine\n  pin:\n    password: "«0123»"\n  url: "https://ann:«pw»@a.b"\n  name: ann\n',
  );
});

test('a string in code means the same once its credentials are filled in again, whatever escapes it has', () => {
  const starts = ['https://h/?api_key=', 'a;Password=', '"password": "', '<Password>', 'https://u:', 'Bearer '];
  const others = ['abc123XY', '@h', '</Password>', '{1}', '{{ a }}', ' ', '&', ';', '\\\n'];
  const escapes = String.raw`\' \\ \n \v \x41 \u00e9 \u{1F600} \u{2764}`.split(' ');
  const pieces = fc.constantFrom(...[...starts, ...others].map((one) => one.replaceAll('"', '\\"')), ...escapes);
  const meaning = (code) => new Function(`return ${code}`)();
  const property = fc.property(fc.constantFrom('note', 'password'), fc.array(pieces), (name, parts) => {
    const [text, values] = [`({ ${name}: "${parts.join('')}" })`, []];
    const replace = ({ value }) => `[secret ${values.push(value) - 1}]`;
    const moved = meaning(replaceFlowCredentials({ kind: 'library', name: 'T.a', text }, replace))[name];
    expect(moved.replace(/\[secret (\d+)\]/g, (_, index) => values[index])).toBe(meaning(text)[name]);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});
