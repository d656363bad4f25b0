// Every row, in the order in which they run.
import { driverRows } from './drivers.mjs';
import { loopRows } from './loops.mjs';
import { poolRows } from './pool.mjs';
import { recorderRows } from './recorder.mjs';
import { scaleRows } from './scale.mjs';

export const table = [...poolRows, ...loopRows, ...driverRows, ...recorderRows, ...scaleRows];
