import assert from 'node:assert/strict';
import { test } from 'node:test';
import { even, quote } from '../src/page/reading/notation.ts';
import { useTabs } from './support/page.ts';

const { open } = useTabs();

/** Chromium's own roles for which ARIA has none, and what the tree calls them. */
const OURS = {
  image: 'img',
  Date: 'textbox',
  DateTime: 'textbox',
  InputTime: 'textbox',
  ColorWell: 'textbox',
  DisclosureTriangle: 'button',
  Iframe: 'iframe',
};
const INPUT_TYPES = `text search email tel url password number range date time month week datetime-local color checkbox
  radio button submit reset`.split(/\s+/);
const ARIA_ROLES =
  `alert alertdialog application article banner button checkbox combobox complementary contentinfo dialog
  feed figure form grid group heading img link list listbox log main marquee menu menubar meter navigation note
  progressbar radio radiogroup region search searchbox slider spinbutton status switch table tablist tabpanel textbox
  timer toolbar tooltip tree treegrid`.split(/\s+/);

/** Elements marked `x` are compared. */
const CORPUS = [
  ...INPUT_TYPES.map((type) => `<label>A ${type} <input x type=${type}></label>`),
  ...ARIA_ROLES.map((role) => `<div x role=${role} aria-label="A ${role}">content</div>`),
  ...'button link checkbox radio switch heading tooltip textbox'
    .split(' ')
    .map((role) => `<div x role=${role}>Its text</div>`),
  '<input x placeholder=Hint><input x title=Tip placeholder=Hint><input x type=password placeholder=Secret>',
  '<input x type=submit><input x type=reset><input x type=button value=Push><input x type=image alt=Map>',
  '<label for=f>Upload</label><input x id=f type=file>',
  '<label for=two>First</label><input x id=two><label for=two>Second</label>',
  '<label for=al>Loses</label><input x id=al aria-label=Wins><input x aria-label=" " title=Blank>',
  '<b id=r1>One</b><b id=r2 hidden>Two <i hidden>deep</i></b><input x aria-labelledby="r1 none r2" aria-label=No>',
  '<button x id=me aria-labelledby="me file" aria-label=Delete></button><span id=file>a.txt</span>',
  '<button x id=c1 aria-labelledby=c2>A</button><button x id=c2 aria-labelledby=c1>B</button>',
  '<button x aria-labelledby=missing>Own</button>',
  '<label><input x type=checkbox> Every <select><option>1<option selected>5</select> days</label>',
  '<label for=em>Pay <input value=20> now</label><input x id=em type=checkbox>',
  '<label>Size <select x><option>S<option>M</select></label><select x multiple aria-label=Many><option x>Opt</select>',
  '<label>Notes <textarea x>typed</textarea></label><textarea x placeholder=Write></textarea>',
  '<input x list=dl aria-label=City><datalist id=dl><option>Oslo</datalist>',
  '<button x><img alt=Print> now</button><button x><svg><title>Zoom</title></svg></button><button x title=Tip></button>',
  '<button x>Un<b>broken</b></button><button x><div>Two</div><div>blocks</div></button><button x>A<br>B</button>',
  '<button x>In<span style="display:inline-block">box</span></button><button x style="display:flex"><b>A</b><b>B</b></button>',
  '<button x>Go <span aria-hidden=true>»</span><span hidden>no</span><span style="visibility:hidden">no</span></button>',
  '<button x><span aria-label=Inner role=img>★</span> star</button><button x>  much \n  space&nbsp;here </button>',
  '<style>.pre::before{content:"Be"}.post::after{content:"\\"q\\""}.alt::before{content:"★" / "Star"}</style>',
  '<button x class=pre>fore</button><button x class=post>Say </button><button x class=alt></button>',
  '<button x style="text-transform:none">Case</button><button x role=presentation>Still</button><button x role="nope tab">Tab</button>',
  '<a x href=/>Link</a><a x href=/ title=Tip></a><a x href=/><img alt=Home></a><a x href=/><h2>Head</h2><p>Body</p></a>',
  '<a x href=/><img title=Titled src=x></a><a x href=/><span style="position:absolute;clip:rect(0,0,0,0)">Skip</span></a>',
  '<h1 x>One</h1><h6 x>Six <a href=/>link</a></h6><img x alt=Photo><img x title=Titled src=x><svg x aria-label=Chart role=img></svg>',
  '<fieldset x><legend>Legend</legend></fieldset><details><summary x>More</summary>Text</details>',
  '<nav x aria-label=Site></nav><main x aria-label=Main></main><aside x aria-label=Side></aside><section x aria-label=Part></section>',
  '<header x aria-label=Top></header><footer x aria-label=End></footer><form x aria-label=Form></form><search x aria-label=Find></search>',
  '<article x aria-label=Post></article><dialog x open aria-label=Box></dialog><ul x aria-label=Items><li>a</ul>',
  '<progress x aria-label=Load value=1></progress><meter x aria-label=Fuel value=1></meter><output x aria-label=Sum></output>',
  '<table x><caption>Cap</caption><tr><th x>Col<th x>Col 2<tr><th x>Row<td x>Cell <b>1</b></table>',
  '<table x role=grid aria-label=Grid><tr><th x scope=col>H<tr><td x>Cell</table><iframe x title=Embedded></iframe>',
  '<ul role=tree><li x role=treeitem>Parent<ul role=group><li x role=treeitem>Child</ul></ul>',
  '<div role=menu><div x role=menuitem>Cut <kbd>X</kbd></div><div x role=menuitemcheckbox>Bold</div><div x role=menuitemradio>Left</div></div>',
  '<div role=tablist><a x role=tab href=#>Tab</a></div><div role=listbox><div x role=option>Pick</div></div>',
  '<div x role=textbox contenteditable aria-placeholder=Compose></div>',
  '<div x role=button><template shadowrootmode=open>Open <slot></slot></template>slotted</div>',
  '<div x role=button><template shadowrootmode=closed>Closed <slot name=n>fallback</slot></template>unslotted</div>',
];

test('roles and names are those of Chromium', async () => {
  const { page, reader } = await open(CORPUS.map((html) => `<div>${html}</div>`).join('\n'));
  await reader.read({ format: 'tree' });
  const { session } = page;
  const { nodes } = await session.send('Accessibility.getFullAXTree');
  const { root } = await session.send('DOM.getDocument');
  const { nodeIds } = await session.send('DOM.querySelectorAll', { nodeId: root.nodeId, selector: '[x]' });
  assert.ok(nodeIds.length > 150);

  const differences = await Promise.all(
    nodeIds.map(async (nodeId) => {
      const { backendNodeId } = (await session.send('DOM.describeNode', { nodeId })).node;
      const node = nodes.find(({ backendDOMNodeId }) => backendDOMNodeId === backendNodeId);
      const name = even(node?.name?.value ?? '');
      const theirs = [OURS[node?.role?.value] ?? node?.role?.value, name && quote(name)].filter(Boolean).join(' ');
      const ours = await reader.describe(page.frames.main, await page.world.adopt(backendNodeId));
      return ours === theirs ? [] : `${ours} is ${theirs} to Chromium`;
    }),
  );
  assert.deepEqual(differences.flat(), []);
});
