"""The state estimator: extended Kalman filters on the engine, one for each account of events.

| File        | Job                                                                  |
|-------------|----------------------------------------------------------------------|
| estimator   | takes frames in any order, and gives estimates. Start reading here   |
| recorded    | the same for a file of frames                                        |
| timeline    | the recent frames in order of time, and which stamps to believe      |
| units       | the columns whose first values suggest a wrong unit or sign          |
| phasors     | what a frame measures, and how well                                  |
| coverage    | the parts of the grid that no PMU sees                               |
| bank        | the competing tracks: which are searched, kept and dropped           |
| tracks      | one filter's step from frame to frame                                |
| onsets      | the test for a change at each recent time                            |
| search      | the changes that may explain an alarm                                |
| changes     | what may happen to the grid, and its words                           |
| model       | the engine, stepped from an estimate                                 |
| derivatives | the transition and measurement matrices of that step                 |
"""
