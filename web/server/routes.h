/* What each path answers. */
#ifndef ROUSE_WEB_SERVER_ROUTES_H
#define ROUSE_WEB_SERVER_ROUTES_H

#include "web/server/request.h"

/* The dashboard's scripts, styles and images, which hold no data and so need no token: a module's
 * imports could not carry one. Returns false if the path is none of them. */
bool route_asset(request *self);
/* Everything else. */
void route(request *self);

/* The findings report, with the id of each finding's frozen snapshot. */
cJSON *served_findings_json(const observer *from, const snapshot *sample);

#endif
