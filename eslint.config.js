import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'no-var': 'error',
      'prefer-const': 'error',
      'no-shadow': 'error',
      'max-len': ['error', { code: 100, ignoreUrls: true }],
    },
  },
  { ignores: ['web/ui/**'], languageOptions: { globals: globals.node } },
  // Browser tests also hold functions that run in the page.
  { files: ['web/ui/**', 'tests/web/**'], languageOptions: { globals: globals.browser } },
  {
    files: ['web/ui/**'],
    rules: {
      // Names come from the observed program, so they may only ever become text nodes.
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({ property })),
      ],
    },
  },
];
