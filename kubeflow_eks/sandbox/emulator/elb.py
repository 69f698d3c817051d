"""The refusals that MiniStack's load balancers lack."""

from typing import Any

from ministack.services import alb

Request = dict[str, Any]


def correct() -> None:
    alb._ACTION_MAP |= {"CreateListener": create_listener, "DeleteTargetGroup": delete_target_group}


def create_listener(request: Request) -> Any:
    for action in alb._parse_actions(request, "DefaultActions"):
        if _served_by(action.get("TargetGroupArn")) - {alb._p(request, "LoadBalancerArn")}:
            problem = "A target group cannot be associated with more than one load balancer."
            return alb._error("TargetGroupAssociationLimit", problem)
    return alb._create_listener(request)


def delete_target_group(request: Request) -> Any:
    if _served_by(alb._p(request, "TargetGroupArn")):
        return alb._error("ResourceInUse", "The target group is in use by a listener.")
    return alb._delete_tg(request)


def _served_by(target_group: str | None) -> set[str]:
    return {
        listener["LoadBalancerArn"]
        for listener in alb._listeners.values()
        for action in listener["DefaultActions"]
        if target_group and action.get("TargetGroupArn") == target_group
    }
